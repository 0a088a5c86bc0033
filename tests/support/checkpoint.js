import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shared } from "./data.js";

const bytes = (text) => Buffer.from(text, "latin1");
const whole = (number) => Buffer.concat([bytes("J"), Buffer.from(Int32Array.of(number).buffer)]);
const text = (words) => Buffer.concat([bytes("X"), whole(words.length).subarray(1), bytes(words)]);
const tuple = (items) => Buffer.concat([bytes("("), ...items, bytes("t")]);
const pickle = (...parts) => Buffer.concat([bytes("\x80\x02"), ...parts, bytes(".")]);
const count = (shape) => shape.reduce((product, size) => product * size, 1);

function tensor({ name, shape }) {
  const storage = tuple([
    text("storage"),
    bytes("ctorch\nFloatStorage\n"),
    text(name),
    text("cpu"),
    whole(count(shape)),
    bytes("N"),
  ]);
  const strides = shape.map((_, axis) => count(shape.slice(axis + 1)));
  const view = [whole(0), tuple(shape.map(whole)), tuple(strides.map(whole)), bytes("\x89}")];
  return Buffer.concat([
    text(name),
    bytes("ctorch._utils\n_rebuild_tensor_v2\n"),
    tuple([storage, bytes("Q"), ...view]),
    bytes("R"),
  ]);
}

/**
 * Writes a checkpoint as PyTorch did when TransUNet was published, with the tensors of a parity fixture and made-up
 * weights of the sizes that it gives.
 */
export function writeCheckpoint(path, fixture, change = (tensors) => tensors) {
  const manifest = JSON.parse(readFileSync(join(shared, "parity", fixture, "manifest.json")));
  const tensors = change(manifest.tensors.filter((entry) => "scale" in entry));
  const preamble = ["\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19", "M\xe9\x03", "}"].map((part) =>
    pickle(bytes(part)),
  );
  const keys = pickle(bytes("]("), ...tensors.map(({ name }) => text(name)), bytes("e"));
  writeFileSync(path, Buffer.concat([...preamble, pickle(bytes("}("), ...tensors.map(tensor), bytes("u")), keys]));
  let state = 1;
  for (const { shape, center, scale } of tensors) {
    const values = new Float32Array(count(shape));
    for (let index = 0; index < values.length; index++) {
      state = (Math.imul(state, 1664525) + 1013904223) | 0;
      values[index] = center + (scale * state) / 2 ** 31;
    }
    appendFileSync(path, Buffer.from(BigUint64Array.of(BigInt(values.length)).buffer));
    appendFileSync(path, Buffer.from(values.buffer));
  }
  return path;
}
