// Writes small ultrasound DICOM files, of lengths and scales that no sample has.
import sharp from "sharp";

const numbers = (Type, ...values) => Buffer.from(Type.of(...values).buffer);
const even = (bytes, filler = 0) => (bytes.length % 2 ? Buffer.concat([bytes, Buffer.of(filler)]) : bytes);
const item = (bytes) =>
  Buffer.concat([numbers(Uint16Array, 0xfffe, 0xe000), numbers(Uint32Array, bytes.length), bytes]);
const BINARY = { US: Uint16Array, UL: Uint32Array, FD: Float64Array };

/** In explicit little-endian form. */
function element(tag, type, value, length) {
  const text = () => even(Buffer.from(String(value)), type === "UI" ? 0 : 32);
  const bytes = Buffer.isBuffer(value) ? value : type in BINARY ? numbers(BINARY[type], value) : text();
  const size = ["OB", "SQ"].includes(type)
    ? [Buffer.alloc(2), numbers(Uint32Array, length ?? bytes.length)]
    : [numbers(Uint16Array, bytes.length)];
  return Buffer.concat([numbers(Uint16Array, tag >>> 16, tag & 0xffff), Buffer.from(type), ...size, bytes]);
}

function region({ box, mmPerPixel: [across, down] }) {
  const fields = [
    element(0x00186012, "US", 1),
    element(0x00186014, "US", 1),
    ...box.map((side, index) => element(0x00186018 + 2 * index, "UL", side)),
    element(0x00186024, "US", 3),
    element(0x00186026, "US", 3),
    element(0x0018602c, "FD", across / 10),
    element(0x0018602e, "FD", down / 10),
  ];
  return item(Buffer.concat(fields));
}

export const PATIENT = "Doe^Jane";

/** `frames` are JPEG files of one size. `regions` each have a `box` (left, top, right, bottom) and `mmPerPixel`. */
export async function ultrasound(name, frames, { regions = [], frameMilliseconds = 1000 / 30 } = {}) {
  const { width, height } = await sharp(frames[0]).metadata();
  const [kind, instance] = ["1.2.840.10008.5.1.4.1.1.3.1", `2.25.${frames.length}`];
  const meta = Buffer.concat([
    element(0x00020002, "UI", kind),
    element(0x00020003, "UI", instance),
    element(0x00020010, "UI", "1.2.840.10008.1.2.4.50"),
  ]);
  const fragments = [Buffer.alloc(0), ...frames].map((frame) => item(even(frame)));
  const buffer = Buffer.concat([
    Buffer.alloc(128),
    Buffer.from("DICM"),
    element(0x00020000, "UL", meta.length),
    meta,
    element(0x00080016, "UI", kind),
    element(0x00080018, "UI", instance),
    element(0x00080060, "CS", "US"),
    element(0x00100010, "PN", PATIENT),
    element(0x00181063, "DS", frameMilliseconds.toFixed(3)),
    element(0x00186011, "SQ", Buffer.concat(regions.map(region))),
    element(0x0020000d, "UI", "2.25.100001"),
    element(0x0020000e, "UI", "2.25.100002"),
    element(0x00280002, "US", 3),
    element(0x00280004, "CS", "YBR_FULL_422"),
    element(0x00280006, "US", 0),
    element(0x00280008, "IS", frames.length),
    ...[0x10, 0x11, 0x100, 0x101, 0x102, 0x103].map((tag, index) =>
      element(0x00280000 + tag, "US", [height, width, 8, 8, 7, 0][index]),
    ),
    element(0x7fe00010, "OB", Buffer.concat(fragments), 0xffffffff),
    numbers(Uint16Array, 0xfffe, 0xe0dd, 0, 0),
  ]);
  return { name, mimeType: "application/dicom", buffer };
}

/** JPEG frames in which a picture, stretched to a little over `size`, slides left by `step` pixels a frame. */
export async function sliding(picture, { width, height }, count, step) {
  const wide = await sharp(picture)
    .resize(width + count * step, height, { fit: "fill" })
    .toColourspace("srgb")
    .png()
    .toBuffer();
  const frame = (_, index) =>
    sharp(wide)
      .extract({ left: index * step, top: 0, width, height })
      .jpeg({ quality: 90 })
      .toBuffer();
  return Promise.all(Array.from({ length: count }, frame));
}
