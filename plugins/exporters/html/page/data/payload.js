/** Unpacks what payload.c packed. */

/** @import { Facts, Tables, Table } from "./types.js" */

/** @param {string} base64 */
async function inflate(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Fills a column from unsigned LEB128, and returns where that ends.
 * @param {Uint8Array} bytes
 * @param {number} at
 * @param {Uint32Array | Float64Array} column
 */
function readColumn(bytes, at, column) {
  for (let row = 0; row < column.length; row++) {
    let byte = bytes[at++];
    let number = byte & 0x7f;
    for (let scale = 0x80; byte & 0x80; scale *= 0x80) {
      byte = bytes[at++];
      number += (byte & 0x7f) * scale;
    }
    column[row] = number;
  }
  return at;
}

/** @param {string} base64 */
export async function unpack(base64) {
  const bytes = await inflate(base64);
  const factsEnd = bytes.indexOf(0);
  /** @type {Facts} */
  const facts = JSON.parse(new TextDecoder().decode(bytes.subarray(0, factsEnd)));

  /** @type {Record<string, Table>} */
  const tables = {};
  let at = factsEnd + 1;
  for (const { table, name, count, wide } of facts.columns) {
    const column = wide ? new Float64Array(count) : new Uint32Array(count);
    at = readColumn(bytes, at, column);
    (tables[table] ??= {})[name] = column;
  }
  return { facts, tables: /** @type {Tables} */ (tables) };
}
