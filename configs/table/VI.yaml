title: Table VI. FERET, θ=3, by share of classes eliminated
data: [FERET theta=3 elimination=all]
methods: [3dpd-crc, src, crc, aligned-crc]
columns: proportions
