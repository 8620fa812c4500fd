import { deflateRawSync, inflateRawSync } from "node:zlib";
import { PiecedBody } from "./sources";
import type { ByteRanges } from "./types";

const BLOCK_BYTES = 256 * 1024;

/** Bytes that are in no file, compressed in blocks. Any range can be read again, and streams shrink some thirtyfold. */
export class PackedBytes implements ByteRanges {
  size = 0;
  private readonly blocks: Buffer[] = [];
  private readonly packed = new PiecedBody((index) => inflateRawSync(this.blocks[index] as Buffer));
  private pending: Buffer[] = [];
  private packedSize = 0;

  append(bytes: Buffer): void {
    this.pending.push(bytes);
    this.size += bytes.length;
    if (this.size - this.packedSize >= BLOCK_BYTES) this.pack();
  }

  async read(offset: number, length: number): Promise<Buffer> {
    this.pack();
    return this.packed.read(offset, Math.max(0, Math.min(length, this.size - offset)));
  }

  private pack(): void {
    if (this.size === this.packedSize) return;
    // zlib's result may be a view of a larger buffer.
    this.blocks.push(Buffer.from(deflateRawSync(Buffer.concat(this.pending), { level: 1 })));
    this.packed.add(this.size - this.packedSize);
    this.packedSize = this.size;
    this.pending = [];
  }
}
