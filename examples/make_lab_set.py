"""Write ten of ORL's people to datasets/lab, filed by session, to stand for your own photos."""

from pathlib import Path

from PIL import Image

from crc3d.data.orl import orl_images

for index, image in enumerate(orl_images()[:100]):
    person, shot = divmod(index, 10)
    folder = Path("datasets/lab", "spring" if shot < 5 else "autumn")
    folder.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(folder / f"p{person}_{shot}.png")
