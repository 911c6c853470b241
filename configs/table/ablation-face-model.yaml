title: Ablation. The built-in face model against Surrey, θ=2
data: [ORL theta=2, FERET theta=2]
columns: data
rows:
  3DPD-CRC without elimination, built-in: method=3dpd-crc elimination=0
  3DPD-CRC without elimination, Surrey: method=3dpd-crc elimination=0 face_model=surrey
  H-CRC, built-in: method=h-crc
  H-CRC, Surrey: method=h-crc face_model=surrey
