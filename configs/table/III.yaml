title: Table III. ORL, θ=4, by share of classes eliminated
data: [ORL theta=4 elimination=all]
methods: [3dpd-crc, src, crc, aligned-crc]
columns: proportions
