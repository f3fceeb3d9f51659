export const STYLE = `
:root { color-scheme: light dark; --page: #f6f7f9; --card: #fff; --text: #1b1f27; --soft: #5b6472; --line: #e1e4ea;
  --accent: #2f5fd0; --good: #17753c; --bad: #bd2a2a; --warn: #8f5a00; }
@media (prefers-color-scheme: dark) {
  :root { --page: #12151b; --card: #1b1f27; --text: #e7eaf0; --soft: #9aa4b4; --line: #2e3440;
    --accent: #82a8ff; --good: #5fcf8a; --bad: #ff8a80; --warn: #e9b44c; }
}
* { box-sizing: border-box; }
body { margin: 0 auto; padding: 2.5rem 1rem 3rem; max-width: 60rem; background: var(--page); color: var(--text);
  font: 15px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere; }
h1 { margin: 0 0 .25rem; font-size: 1.75rem; line-height: 1.2; }
h2 { margin: 2.25rem 0 .6rem; font-size: 1.1rem; }
h3, p { margin: 0; font-size: inherit; }
header { margin-bottom: 1.5rem; }
footer { margin-top: 2.25rem; font-size: .87rem; }
footer p + p { margin-top: .4rem; }
a { color: inherit; text-decoration-color: var(--soft); text-underline-offset: .2em; }
code, pre { font: .85rem/1.45 ui-monospace, monospace; }
pre { margin: .35rem 0 0; padding: .5rem .7rem; border-radius: 6px; background: var(--page); white-space: pre-wrap; }
.soft, footer { color: var(--soft); }
.good { --tone: var(--good); }
.bad { --tone: var(--bad); }
.warn { --tone: var(--warn); }
.card { padding: 1rem 1.1rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.notice { margin-top: .75rem; }
.notice h3, .tone { color: var(--tone, inherit); }
.notice p { margin-top: .2rem; }
.variants { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(16rem, 100%), 1fr)); gap: .75rem; }
.rate { margin-right: .4rem; font-size: 2.5rem; font-weight: 650; line-height: 1.25; }
.scale { position: relative; height: 8px; margin: .5rem 0 .6rem; border-radius: 4px; background: var(--line); }
.scale span { position: absolute; height: 100%; border-radius: 4px; background: var(--accent); opacity: .45; }
.scale b { position: absolute; top: -4px; width: 4px; height: 16px; margin-left: -2px; border-radius: 2px;
  background: var(--accent); }
.table { padding: .2rem 1.1rem; overflow-x: auto; }
table { width: 100%; border-collapse: collapse; }
th, td { padding: .45rem 0 .45rem 1rem; text-align: right; font-weight: 400; }
td { overflow-wrap: normal; }
td:not(:has(.mark)), time { white-space: nowrap; }
th:first-child { width: 50%; min-width: 6.5rem; padding-left: 0; text-align: left; }
thead th { width: 25%; color: var(--soft); font-size: .87rem; font-weight: 600; overflow-wrap: break-word; }
tbody tr { border-top: 1px solid var(--line); }
small { color: var(--soft); }
.mark { display: inline-block; width: 1.3rem; margin: 1px 0 1px 2px; border-radius: 4px; text-align: center;
  font-size: .8rem; font-weight: 700; line-height: 1.3rem; color: var(--tone, var(--soft));
  background: color-mix(in srgb, currentColor 14%, transparent); }
.mark.false { color: var(--card); background: var(--bad); }
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1rem; margin-bottom: .6rem; font-size: .87rem; }
.trial { margin-top: .7rem; }
.failure:target { border-color: var(--accent); }
@media (max-width: 30rem) {
  body { padding-top: 1.5rem; font-size: 14px; }
  .card { padding-inline: .8rem; }
  th, td { padding-left: .6rem; }
}
`;
