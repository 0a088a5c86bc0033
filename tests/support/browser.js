/** With `webgpu`, the browser has an adapter on any machine: a software one, which is right but slow. */
export function launchOptions({ webgpu = false } = {}) {
  const args = webgpu ? ["--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"] : ["--disable-gpu"];
  return { executablePath: process.env.LIMN_BROWSER, args };
}
