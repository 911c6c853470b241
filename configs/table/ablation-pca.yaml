title: Ablation. 3DPD-CRC on 300 PCA directions against full pixels, θ=2
data: [ORL]
rows:
  ORL, no elimination: method=3dpd-crc theta=2 elimination=0
  ORL, 50% eliminated: method=3dpd-crc theta=2 elimination=all
  FERET, no elimination: dataset=FERET method=3dpd-crc theta=2 elimination=0
columns:
  300 directions: pca=300
  Full pixels: pca=0
proportion: 0.5
