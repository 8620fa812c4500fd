import { open } from "node:fs/promises";

const PIECE_BYTES = 64 * 1024;

/** A file as the response of a streaming request. */
export async function fileFetch(path) {
  const file = await open(path);
  const body = new ReadableStream({
    async pull(controller) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(PIECE_BYTES), 0, PIECE_BYTES);
      if (bytesRead > 0) return controller.enqueue(buffer.subarray(0, bytesRead));
      await file.close();
      return controller.close();
    },
  });
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}
