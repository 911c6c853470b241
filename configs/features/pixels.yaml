_target_: crc3d.features.pixels.Pixels
