const MAX_COMPARED_LENGTH = 64;

/** `orderId` and `order_id` are one name. */
function folded(name: string): string {
  return name
    .slice(0, MAX_COMPARED_LENGTH)
    .toLowerCase()
    .replace(/[\s_-]/g, "");
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, at) => at);
  for (const character of a.split("")) {
    const above = row;
    let left = Number.POSITIVE_INFINITY;
    row = above.map((cost, at) => {
      const diagonal = (above[at - 1] ?? cost) + (b[at - 1] === character ? 0 : 1);
      left = Math.min(left + 1, cost + 1, diagonal);
      return left;
    });
  }
  return row.at(-1) as number;
}

/** The candidate that a name most likely meant, if any shares enough of it. */
export function nearestName(name: string, candidates: readonly string[]): string | undefined {
  const wanted = folded(name);
  let best: { candidate?: string; share: number } = { share: 0.7 };
  for (const candidate of candidates) {
    const other = folded(candidate);
    const share = editDistance(wanted, other) / Math.max(wanted.length, other.length, 1);
    if (share < best.share) best = { candidate, share };
  }
  return best.candidate;
}
