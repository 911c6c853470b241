"""Draw the README's picture: an ORL photo, and the views that crc3d renders from it."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

import crc3d

PICTURE = Path(__file__).parents[1] / "docs" / "turned-views.png"
PHOTO = "s26/1.pgm"
YAWS = (-30, -15, 0, 15, 30)
WIDTH, HEIGHT, GAP, CAPTION = 138, 168, 6, 22


def main() -> None:
    orl = crc3d.load("ORL")
    image = orl.images[orl.names.index(PHOTO)]
    [face] = crc3d.find_faces(image)
    tiles = {"photo": Image.fromarray(image).resize((WIDTH, HEIGHT), Image.Resampling.LANCZOS)}
    for yaw in YAWS:
        view = face.view(yaw, (HEIGHT, WIDTH), eye_span=0.56, eye_row=0.45)
        tiles[f"yaw {yaw}°"] = Image.fromarray(view)
    sheet = Image.new("L", (len(tiles) * (WIDTH + GAP) - GAP, HEIGHT + CAPTION), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(13)
    for at, (caption, tile) in enumerate(tiles.items()):
        sheet.paste(tile, (left := at * (WIDTH + GAP), 0))
        draw.text((left + WIDTH / 2, HEIGHT + CAPTION / 2), caption, "black", font, "mm")
    sheet.save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
