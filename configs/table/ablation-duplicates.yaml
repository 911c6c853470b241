title: Ablation. FERET with its duplicate people, θ=2
data: [FERET theta=2]
rows:
  3DPD-CRC without elimination: method=3dpd-crc elimination=0
  SRC: method=src
  CRC: method=crc
  LRC: method=lrc
columns:
  Dropped: duplicates=drop
  Kept: duplicates=keep
