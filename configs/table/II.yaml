title: Table II. ORL, θ=3, by share of classes eliminated
data: [ORL theta=3 elimination=all]
methods: [3dpd-crc, src, crc, aligned-crc]
columns: proportions
