title: Ablation. ORL, θ=2, by landmark noise as a share of the eye distance
data: [ORL theta=2 elimination=0]
rows:
  3DPD-CRC without elimination: method=3dpd-crc
  CRC, aligned: method=aligned-crc
  H-CRC: method=h-crc
columns:
  0%: landmarks.noise=0.0
  1%: landmarks.noise=0.01
  2%: landmarks.noise=0.02
  4%: landmarks.noise=0.04
  8%: landmarks.noise=0.08
figure: lines
