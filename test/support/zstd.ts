/** A valid zstd frame of uncompressed blocks. Node.js 20 has no compressor; the fixtures hold a real one's output. */
export function storeAsZstd(content, blockSize = 100) {
  const bytes = Buffer.from(content);
  const parts = [Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0, 0x38])];
  for (let at = 0; at < bytes.length; at += blockSize) {
    const block = bytes.subarray(at, at + blockSize);
    const header = Buffer.alloc(3);
    header.writeUIntLE(block.length * 8 + Number(at + blockSize >= bytes.length), 0, 3);
    parts.push(header, block);
  }
  return Buffer.concat(parts);
}
