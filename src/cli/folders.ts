import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** Leaves out hidden entries and packages, and follows no link to a folder. */
export function listFilesUnder(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true })
    .filter(({ name }) => !name.startsWith(".") && name !== "node_modules")
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return listFilesUnder(path);
      return entry.isFile() || (entry.isSymbolicLink() && !isFolder(path)) ? [path] : [];
    });
}

/** Tells whether a path may be one of those listed, without asking the disk. Some file systems ignore case and normalization. */
export function createListingTest(paths: readonly string[]): (path: string) => boolean {
  const fold = (path: string): string => path.normalize().toLowerCase();
  const listed = new Set(paths.map(fold));
  return (path) => listed.size > 0 && listed.has(fold(path));
}
