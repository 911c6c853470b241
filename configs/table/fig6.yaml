title: Fig. 6. PIE, by share of classes eliminated
methods: [3dpd-crc, src, crc]
columns: proportions
figure: lines
note: The paper prints no numbers for this figure.
panels:
  θ=2: [PIE theta=2 elimination=all]
  θ=3: [PIE theta=3 elimination=all]
  θ=4: [PIE theta=4 elimination=all]
