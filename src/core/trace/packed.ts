import { platform } from "#platform";
import { ByteBuffer } from "../util/byte-buffer";
import { PiecedBody } from "./sources";
import type { ByteRanges } from "./types";

const BLOCK_BYTES = 256 * 1024;

/** Bytes that are in no file, compressed in blocks. Any range can be read again, and streams shrink some thirtyfold. */
export class PackedBytes implements ByteRanges {
  private readonly blocks: Uint8Array[] = [];
  private readonly packed = new PiecedBody((index) => {
    if (this.last?.index !== index)
      this.last = { index, bytes: platform.decompressBlock(this.blocks[index] as Uint8Array) };
    return this.last.bytes;
  });
  /** Frames are read in order, so most lie in the block of the one before. */
  private last?: { index: number; bytes: Uint8Array | Promise<Uint8Array> };
  private pending = new ByteBuffer();
  private packedSize = 0;

  get size(): number {
    return this.packedSize + this.pending.length;
  }

  append(bytes: Uint8Array): void {
    this.pending.append(bytes);
    if (this.pending.length >= BLOCK_BYTES) this.pack();
  }

  appendText(text: string): void {
    this.pending.appendText(text);
    if (this.pending.length >= BLOCK_BYTES) this.pack();
  }

  async read(offset: number, length: number): Promise<Uint8Array> {
    this.pack();
    this.pending = new ByteBuffer();
    return this.packed.read(offset, Math.max(0, Math.min(length, this.size - offset)));
  }

  private pack(): void {
    const bytes = this.pending.take();
    if (bytes.length === 0) return;
    this.blocks.push(platform.compressBlock(bytes));
    this.packed.add(bytes.length);
    this.packedSize += bytes.length;
  }
}
