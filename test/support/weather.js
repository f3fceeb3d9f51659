// A search service and two weather sites: one that is down, and one that needs a browser and is in GBK.
import iconv from "iconv-lite";
import { site } from "./sites.js";

export const WEEK = [
  ["周一", 3, -6],
  ["周二", 5, -4],
  ["周三", 1, -8],
  ["周四", -2, -11],
  ["周五", 0, -9],
  ["周六", 4, -5],
  ["周日", 7, -3],
];
const PAGE = `<meta charset=gbk><title>北京一周天气</title><div id=app></div><script>
fetch("/week").then((answer) => answer.json()).then((days) => {
  app.innerHTML = "<table><tr><th>日期<th>最高<th>最低" + days.map(([day, high, low]) => \`<tr><td>\${day}<td>\${high}℃<td>\${low}℃\`).join("");
})</script>`;

export const hit =
  (number) =>
  ({ results }) =>
    results[0].match(/http:\S+/g)[number];
export const rowsIn = (snapshot) =>
  [...snapshot.matchAll(/\| (\S+) \| (\S+?)℃? \| (\S+?)℃? \|/g)].map((cells) => cells.slice(1).join());

export async function weatherSites() {
  const down = await site((request) => void request.socket.destroy());
  const up = await site(
    ({ url }, response) =>
      void response
        .writeHead(200, { "content-type": url === "/week" ? "application/json" : "text/html" })
        .end(url === "/week" ? JSON.stringify(WEEK) : iconv.encode(PAGE, "gbk")),
  );
  const hits = [down, up].map(({ url }) => ({ url: `${url}/beijing`, title: "北京天气预报", content: "七天预报" }));
  const search = await site((_, response) => void response.end(JSON.stringify({ results: hits })));
  return { down, up, search, stop: () => Promise.all([down, up, search].map((each) => each.stop())) };
}
