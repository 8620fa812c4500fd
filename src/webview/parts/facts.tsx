import { Fragment, type JSX } from "preact";

export function Facts({ rows, isCode }: { rows: readonly [string, string][]; isCode?: boolean }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <dl class={isCode ? "facts code" : "facts"}>
      {rows.map(([name, value], at) => (
        <Fragment key={at}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
