import axe from "axe-core";

/** What axe-core finds in a page or a frame, at WCAG 2.1 AA. */
export async function violationsIn(panel) {
  await panel.evaluate(axe.source);
  // Deltas after the cursor are dimmed on purpose.
  const { violations } = await panel.evaluate(() =>
    window.axe.run(
      { exclude: [".chip.later"] },
      { runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], preload: false },
    ),
  );
  return violations.flatMap(({ id, nodes }) =>
    nodes.map(({ target, failureSummary }) => `${id} ${target} ${failureSummary}`),
  );
}
