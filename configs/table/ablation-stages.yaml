title: Ablation. What each part of 3DPD-CRC adds, θ=2
data: [ORL theta=2, FERET theta=2]
columns: data
rows:
  As it is: method=crc
  Aligned: method=aligned-crc
  Plus views: method=3dpd-crc elimination=0
  Plus 50% elimination: method=3dpd-crc elimination=all
proportion: 0.5
