// Turns a chart into pixels.

/** Sharp on a projector. */
const WANTED_SCALE = 2;
/** Browsers refuse a larger canvas. */
const MOST_SIDE_PIXELS = 16_000;

/**
 * @param {string} svg
 * @returns {Promise<Uint8Array>}
 */
export async function pngOf(svg) {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(svg)}`;
  await image.decode();
  if (image.height > MOST_SIDE_PIXELS) throw new Error("This chart is too tall for a PNG. Save it as SVG, or run fewer cases.");
  const scale = Math.min(WANTED_SCALE, MOST_SIDE_PIXELS / image.height);
  const canvas = new OffscreenCanvas(image.width * scale, image.height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer());
}
