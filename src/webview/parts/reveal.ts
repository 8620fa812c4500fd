/** Scrolls an element into its own pane. In a narrow panel the page scrolls too, and must stay where the user has it. */
export function reveal(element: Element | null | undefined): void {
  const page = element?.closest("main");
  const top = page?.scrollTop;
  element?.scrollIntoView({ block: "nearest" });
  page?.scrollTo({ top });
}
