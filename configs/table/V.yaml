title: Table V. FERET, θ=2, by share of classes eliminated
data: [FERET theta=2 elimination=all]
methods: [3dpd-crc, src, crc, aligned-crc]
columns: proportions
