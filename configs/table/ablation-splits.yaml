title: Ablation. FERET, per-subject against shared splits
data: [FERET]
rows:
  3DPD-CRC without elimination: method=3dpd-crc elimination=0
  SRC: method=src
  CRC: method=crc
  LRC: method=lrc
columns:
  θ=2 per-subject: theta=2 split=per-subject
  θ=2 shared: theta=2 split=shared
  θ=3 per-subject: theta=3 split=per-subject
  θ=3 shared: theta=3 split=shared
  θ=4 per-subject: theta=4 split=per-subject
  θ=4 shared: theta=4 split=shared
