// The units that `compare` knows, each as a power of some base units.
import Fraction from "fraction.js";

export interface Factor {
  name: string;
  /** In its dimension's base unit. */
  size: Fraction;
  power: number;
}

/** By dimension. A percentage has the dimension "ratio", which says how it is shown and never makes a mismatch. */
export type Units = Map<string, Factor>;

const DATA = [..."KMGTPE"].flatMap((letter, index): [string, bigint][] => {
  const [decimal, binary] = [1000n ** BigInt(index + 1), 1024n ** BigInt(index + 1)];
  const word = ["kilo", "mega", "giga", "tera", "peta", "exa"][index];
  const small = letter.toLowerCase();
  return [
    [`${letter}B ${small}B ${small}b ${word}byte`, decimal * 8n],
    [`${letter}iB ${letter}i`, binary * 8n],
    [`${letter}bit ${letter}b ${word}bit`, decimal],
    [`${letter}ibit`, binary],
  ];
});

const KNOWN: Record<string, [names: string, size: string | bigint][]> = {
  data: [["B byte 字节", "8"], ["bit b", "1"], ...DATA],
  time: [
    ["ns nanosecond 纳秒", "0.000000001"],
    ["μs us microsecond 微秒", "0.000001"],
    ["ms msec millisecond 毫秒", "0.001"],
    ["s sec second 秒 秒钟", "1"],
    ["min minute 分 分钟", "60"],
    ["h hr hour 时 小时", "3600"],
    ["d day 天 日", "86400"],
    ["w wk week 周 星期", "604800"],
  ],
  // Months have no fixed length, so they do not convert to days.
  "calendar time": [
    ["month mo 月 个月", "1"],
    ["year yr y 年", "12"],
  ],
  length: [
    ["mm 毫米", "0.001"],
    ["cm 厘米", "0.01"],
    ["m meter metre 米", "1"],
    ["km kilometer kilometre 公里 千米", "1000"],
    ["inch inches", "0.0254"],
    ["ft foot feet", "0.3048"],
    ["mi mile", "1609.344"],
  ],
  mass: [
    ["mg 毫克", "0.001"],
    ["g gram 克", "1"],
    ["kg kilogram 千克 公斤", "1000"],
    ["t tonne 吨", "1000000"],
    ["斤", "500"],
    ["oz", "28.349523125"],
    ["lb", "453.59237"],
  ],
  volume: [
    ["mL 毫升", "0.001"],
    ["L liter litre 升", "1"],
  ],
  power: [
    ["mW", "0.001"],
    ["W 瓦", "1"],
    ["kW 千瓦", "1000"],
    ["MW", "1000000"],
    ["GW", "1000000000"],
  ],
  ratio: [
    ["% percent", "0.01"],
    ["‰", "0.001"],
    ["ppm", "0.000001"],
  ],
  dollars: [["USD $ dollar 美元", "1"]],
  euros: [["EUR € euro 欧元", "1"]],
  yuan: [["CNY RMB ¥ yuan 元", "1"]],
  requests: [["req request query queries 次 请求", "1"]],
};

const COMPOUNDS: Record<string, string[]> = {
  mph: ["mi", "h"],
  qps: ["req", "s"],
  rps: ["req", "s"],
  hz: ["", "s"],
};

/** Words that multiply a number. */
export const MULTIPLES: Record<string, string> = {
  ...{ 百: "100", 千: "1000", 万: "10000", 萬: "10000", 亿: "100000000", 億: "100000000" },
  ...{ k: "1000", K: "1000", M: "1000000", G: "1000000000", T: "1000000000000" },
  ...{ thousand: "1000", million: "1000000", billion: "1000000000", trillion: "1000000000000" },
};

const BY_NAME = new Map(
  Object.entries(KNOWN).flatMap(([dimension, units]) =>
    units.flatMap(([names, size]) =>
      names.split(" ").map((name) => [name, { dimension, size: new Fraction(size) }] as const),
    ),
  ),
);

/** Case matters only where it tells two units apart, as in Mb and MB. */
function lookUp(name: string) {
  const loose = (wanted: string) => [...BY_NAME].find(([each]) => each.toLowerCase() === wanted)?.[1];
  const lower = name.toLowerCase();
  return BY_NAME.get(name) ?? loose(lower) ?? (lower.length > 2 ? loose(lower.replace(/s$/, "")) : undefined);
}

/** Any other word, such as "rows", is a unit too, and matches only itself. */
export function unitsOf(name: string): Units {
  const rate = /^([KMGT]?i?)(b|B)ps$/i.exec(name);
  const [above, below] = rate
    ? [rate[1] + (rate[2] === "B" ? "B" : "bit"), "s"]
    : (Object.hasOwn(COMPOUNDS, name.toLowerCase()) && COMPOUNDS[name.toLowerCase()]) || [name];
  const factor = (unit: string | undefined, power: number): [string, Factor][] => {
    if (!unit) return [];
    const { dimension = `"${unit.toLowerCase().replace(/(?<=..)s$/, "")}"`, size = new Fraction(1) } =
      lookUp(unit) ?? {};
    return [[dimension, { name: unit, size, power }]];
  };
  return new Map([...factor(above, 1), ...factor(below, -1)]);
}
