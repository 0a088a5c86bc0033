export const SIDE = 256;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];

/** A graph's input from RGBA bytes. UNeXt's authors put blue first, and divide by 255 once more. */
export function standardise(bytes, model) {
  const input = new Float32Array(3 * SIDE * SIDE);
  for (let channel = 0; channel < 3; channel++) {
    const [source, divisor] = model === "unext" ? [2 - channel, 255] : [channel, 1];
    for (let pixel = 0; pixel < SIDE * SIDE; pixel++)
      input[channel * SIDE * SIDE + pixel] =
        (bytes[4 * pixel + source] / 255 - MEAN[channel]) / DEVIATION[channel] / divisor;
  }
  return input;
}
