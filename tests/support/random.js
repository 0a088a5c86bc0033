/** Gives whole numbers below a limit, the same ones for the same seed. It can be sent to a page, as it uses nothing else. */
export function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}
