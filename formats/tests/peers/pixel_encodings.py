"""DICOM files in encodings that the public samples lack, each beside a PNG of its frames, one under another."""

import io

import imagecodecs
import jpeg_ls
import numpy as np
import pydicom
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate, encapsulate_extended
from pydicom.pixels import convert_color_space, pack_bits

import scanner

random = np.random.default_rng(1)


def texture(bits, *channels, frames=1, width=37):
    """Noise, ramps and flat runs, which take different paths through the codecs, at an odd size."""
    values = random.integers(0, 1 << bits, (frames, 29, width, *channels))
    values[:, 4:12] = np.sort(values[:, 4:12], axis=2)
    values[:, 14:20, 3:] = values[:, 14:15, 3:4]
    values[:, 22:, :25] = np.where(random.random((frames, 7, 25, *[1 for _ in channels])) < 0.9, 0, (1 << bits) - 1)
    return values.astype(np.uint8 if bits <= 8 else np.uint16)


def shown(pixels, bits):
    if bits == 8 and pixels.dtype.kind == "u":
        return pixels
    low, high = (0, (1 << bits) - 1) if pixels.ndim == 4 else (float(pixels[0].min()), float(pixels[0].max()))
    return np.floor(255 * (pixels.astype(float) - low) / (high - low) + 0.5).clip(0, 255).astype(np.uint8)


def compressed(pixels, bits, syntax, streams, photometric=None, **options):
    data = scanner.image(pixels, photometric or ("RGB" if pixels.ndim == 4 else "MONOCHROME2"), bits)
    data.file_meta.TransferSyntaxUID = syntax
    data.add_new("PixelData", "OB", encapsulate([bytes(stream) for stream in streams], **options))
    return data


def jpeg_ls_files():
    for bits in [2, 7, 8, 12, 16]:
        for near in [0, 3] if bits > 2 else [0]:
            for mode in ["grey", 0, 1, 2]:
                pixels = texture(bits) if mode == "grey" else texture(bits, 3)
                ordered = pixels[0].transpose(2, 0, 1) if mode == 0 else pixels[0]
                channels, interleave = (1, 0) if mode == "grey" else (3, mode)
                stream = jpeg_ls.encode_buffer(ordered.tobytes(), 29, 37, channels, bits, near, interleave)
                data = compressed(pixels, bits, uid.JPEGLSNearLossless, [stream])
                exact = imagecodecs.jpegls_decode(bytes(stream)).reshape(pixels.shape) if near else pixels
                yield f"jpeg-ls-{bits}-{near}-{mode}", data, shown(exact, bits)


def jpeg_files():
    for bits, predictor, channels in [(8, 1, [3]), (8, 4, []), (12, 6, []), (16, 7, []), (16, 1, [3])]:
        pixels = texture(bits, *channels)
        stream = imagecodecs.jpeg8_encode(pixels[0], lossless=True, predictor=predictor, bitspersample=bits)
        yield f"jpeg-{bits}-{predictor}", compressed(pixels, bits, uid.JPEGLossless, [stream]), shown(pixels, bits)

    pixels = texture(12)
    stream = imagecodecs.jpeg8_encode(pixels[0], level=90, bitspersample=12)
    decoded = imagecodecs.jpeg8_decode(stream)[None]
    yield "lossy-jpeg-12", compressed(pixels, 12, uid.JPEGExtended12Bit, [stream]), shown(decoded, 12)

    def baseline(frame, mode, **options):
        file = io.BytesIO()
        Image.frombytes(mode, frame.shape[1::-1], frame.tobytes()).save(file, "JPEG", quality=100, **options)
        return file.getvalue()

    # The channels are stored as they are, and with its JFIF segment cut out the stream says nothing of them.
    pixels = texture(8, 3)
    stream = baseline(pixels[0], "YCbCr", subsampling=0)
    yield "lossy-unmarked-rgb", compressed(pixels, 8, uid.JPEGBaseline8Bit, [stream[:2] + stream[20:]]), pixels

    pixels = texture(8, 3, frames=4)
    streams = [baseline(frame, "RGB", subsampling=0) for frame in pixels]
    decoded = np.stack([Image.open(io.BytesIO(stream)) for stream in streams])
    yield "lossy-ybr-called-rgb", compressed(pixels, 8, uid.JPEGBaseline8Bit, streams), decoded
    for fragments, table in [(1, False), (3, False), (3, True)]:
        options = {"fragments_per_frame": fragments, "has_bot": table}
        data = compressed(pixels, 8, uid.JPEGBaseline8Bit, streams, "YBR_FULL_422", **options)
        yield f"lossy-fragments-{fragments}-{table}", data, decoded
    data = compressed(pixels, 8, uid.JPEGBaseline8Bit, streams, "YBR_FULL_422")
    data.PixelData, data.ExtendedOffsetTable, data.ExtendedOffsetTableLengths = encapsulate_extended(streams)
    yield "lossy-extended-offsets", data, decoded


def jpeg_2000_files():
    signed, colour = (texture(12).astype(np.int16) - 2048), texture(8, 3)
    for name, pixels, bits, photometric, options in [
        ("signed", signed, 12, None, {"codecformat": "j2k", "bitspersample": 12}),
        ("container", texture(16), 16, None, {"codecformat": "jp2"}),
        ("rgb", colour, 8, "RGB", {"codecformat": "j2k", "mct": False}),
        ("misnamed-transform", colour, 8, "YBR_FULL", {"codecformat": "j2k", "mct": True}),
        ("lossy", colour, 8, "YBR_ICT", {"codecformat": "j2k", "reversible": False, "level": 40}),
    ]:
        stream = imagecodecs.jpeg2k_encode(pixels[0], **options)
        data = compressed(pixels, bits, uid.JPEG2000, [stream], photometric)
        yield f"jpeg-2000-{name}", data, shown(imagecodecs.jpeg2k_decode(stream)[None], bits)


def plain_files():
    for bits, channels in [(16, []), (8, [3]), (16, [3])]:
        pixels = texture(bits, *channels, frames=3)
        data = scanner.image(pixels, "RGB" if channels else "MONOCHROME2")
        data.compress(uid.RLELossless)
        yield f"rle-{bits}-{len(channels)}", data, shown(pixels, bits)

    pixels = texture(12, frames=3)
    data = scanner.image(pixels | 0x8000, "MONOCHROME1", 12)
    data.file_meta.TransferSyntaxUID = uid.DeflatedExplicitVRLittleEndian
    yield "deflated-inverted-with-overlay-bit", data, 255 - shown(pixels, 12)

    pixels = texture(8, frames=3)
    data = scanner.image(pixels)
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
    data.add_new("PixelData", "OW", np.frombuffer(pixels.tobytes() + b"\0", "<u2").byteswap().tobytes())
    yield "bytes-in-big-endian-words", data, pixels

    pixels = texture(1, frames=3)
    data = scanner.image(pixels, bits=1)
    data.BitsAllocated, data.PixelData = 1, pack_bits(pixels.ravel())
    yield "single-bits", data, pixels * 255

    pixels = texture(16, 3, frames=2)
    data = scanner.image(pixels, "RGB")
    data.PlanarConfiguration, data.PixelData = 1, pixels.transpose(0, 3, 1, 2).tobytes()
    yield "planar-16", data, shown(pixels, 16)

    pixels = texture(16).astype(np.int32) * 100 - 3_000_000
    yield "signed-32", scanner.image(pixels), shown(pixels, 32)

    # Grey tissue beside red and blue flow.
    pixels = np.repeat(np.array([[90, 90, 90], [230, 30, 20], [20, 60, 220]], np.uint8), 4, 0)[None, None].repeat(5, 1)
    ybr = convert_color_space(pixels, "RGB", "YBR_FULL")
    data = scanner.image(ybr, "YBR_FULL_422")
    yield "lossy-decompressed-422", data, pixels
    data.PixelData = ybr.reshape(-1, 6)[:, [0, 3, 1, 2]].tobytes()
    yield "lossy-subsampled", data, pixels


def palette_files():
    pixels, table = texture(8, frames=2), random.integers(0, 256, (200, 3))
    expected = table[(pixels.astype(int) - 20).clip(0, 199)].astype(np.uint8)
    for name, bits, entries in [
        ("8", 8, table.astype("u1")),
        ("8-in-16", 8, table.astype("<u2")),
        ("16", 16, (table * 257).astype("<u2")),
    ]:
        data = scanner.image(pixels, "PALETTE COLOR")
        data.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        for colour, column in zip(["Red", "Green", "Blue"], entries.T):
            data.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [200, 20, bits])
            data.add_new(f"{colour}PaletteColorLookupTableData", "OW", column.tobytes())
        yield f"palette-{name}", data, expected

    # An entry, a ramp of 127, and both once more.
    data = scanner.image(pixels, "PALETTE COLOR")
    for colour, end in zip(["Red", "Green", "Blue"], [254, 127, 0]):
        data.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
        segments = np.array([0, 1, 0, 1, 127, end * 257, 2, 2, 0, 0], "<u2")
        data.add_new(f"Segmented{colour}PaletteColorLookupTableData", "OW", segments.tobytes())
    yield "palette-segmented", data, (pixels % 128)[..., None] * np.array([2, 1, 0], np.uint8)


def with_icon_and_private_sequence():
    pixels = texture(8)
    data = compressed(pixels, 8, uid.JPEGLSLossless, [imagecodecs.jpegls_encode(pixels[0])])
    icon = pydicom.Dataset()
    icon.Rows = icon.Columns = 2
    icon.add(pydicom.DataElement("PixelData", "OB", encapsulate([b"icon"]), is_undefined_length=True))
    data.IconImageSequence = [icon]
    data.add(pydicom.DataElement(0x00291010, "SQ", [icon], is_undefined_length=True))
    yield "icon", data, pixels


def write(folder):
    for files in [
        jpeg_ls_files,
        jpeg_files,
        jpeg_2000_files,
        plain_files,
        palette_files,
        with_icon_and_private_sequence,
    ]:
        for name, data, frames in files():
            scanner.save(data, folder / f"{name}.dcm")
            Image.fromarray(np.concatenate(frames)).save(folder / f"{name}.png")
