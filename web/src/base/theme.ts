import { type CSSVariablesResolver, createTheme } from "@mantine/core";

const CJK = '"PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", "WenQuanYi Micro Hei"';

/** For each colour in use: its text on the page or on its tint, in the light and in the dark. All are above 4.5:1. */
const INKS = {
  brand: ["#0b5f59", "#5eead4"],
  gray: ["#57534e", "#c4c0bb"],
  green: ["#166534", "#86efac"],
  red: ["#b42318", "#fda29b"],
  orange: ["#854d0e", "#fec84b"],
  blue: ["#1849a9", "#93c5fd"],
} as const;
export type Tone = keyof typeof INKS;

export const theme = createTheme({
  fontFamily: `"Inter Variable", system-ui, ${CJK}, sans-serif`,
  fontFamilyMonospace: `"JetBrains Mono Variable", ui-monospace, ${CJK}, monospace`,
  fontSizes: { xs: "0.75rem", sm: "0.875rem", md: "0.9375rem" },
  headings: { fontWeight: "600" },
  primaryColor: "brand",
  primaryShade: 7,
  defaultRadius: "md",
  cursorType: "pointer",
  respectReducedMotion: true,
  colors: {
    brand: [
      "#f0fdfa",
      "#ccfbf1",
      "#99f6e4",
      "#5eead4",
      "#2dd4bf",
      "#14b8a6",
      "#0d9488",
      "#0f766e",
      "#115e59",
      "#134e4a",
    ],
    red: ["#fef3f2", "#fee4e2", "#fecdca", "#fda29b", "#f97066", "#f04438", "#d92d20", "#b42318", "#912018", "#7a271a"],
    gray: [
      "#fafaf9",
      "#f5f5f4",
      "#ecebe9",
      "#e2e0dd",
      "#d0ccc8",
      "#a8a29e",
      "#78716c",
      "#57534e",
      "#44403c",
      "#1c1917",
    ],
    dark: [
      "#e9e7e4",
      "#c4c0bb",
      "#a8a49f",
      "#85817c",
      "#3f3d3a",
      "#33312f",
      "#282725",
      "#1d1c1b",
      "#161514",
      "#0f0e0e",
    ],
  },
  components: {
    ActionIcon: { defaultProps: { variant: "subtle", color: "gray" } },
    Badge: { defaultProps: { variant: "light", tt: "none", fw: 500 } },
    Menu: { defaultProps: { shadow: "md", withInitialFocusPlaceholder: false } },
    Tooltip: { defaultProps: { openDelay: 400, events: { hover: true, focus: true, touch: false } } },
  },
});

const tones = (scheme: 0 | 1) =>
  Object.fromEntries(
    Object.entries(INKS).flatMap(([name, inks]) => {
      const tint = (percent: number) => `color-mix(in srgb, ${inks[scheme]} ${percent}%, transparent)`;
      const values = {
        text: inks[scheme],
        "light-color": inks[scheme],
        outline: inks[scheme],
        light: tint(10),
        "light-hover": tint(16),
      };
      return Object.entries(values).map(([use, value]) => [`--mantine-color-${name}-${use}`, value]);
    }),
  );

/** `--surface` is for cards, `--sunken` for what lies behind or inside them, `--line` for borders. */
export const variables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...tones(0),
    "--mantine-color-text": "#1c1917",
    "--mantine-color-dimmed": "#625c57",
    "--mantine-color-placeholder": "#6f6964",
    "--mantine-color-anchor": INKS.brand[0],
    "--mantine-color-error": INKS.red[0],
    "--page": "#fafaf9",
    "--surface": "#ffffff",
    "--sunken": "#f3f2f0",
    "--line": "#e5e3e0",
  },
  dark: {
    ...tones(1),
    "--mantine-color-dimmed": "#aeaaa5",
    "--mantine-color-placeholder": "#9c9893",
    "--mantine-color-anchor": INKS.brand[1],
    "--mantine-color-error": INKS.red[1],
    "--page": "#1d1c1b",
    "--surface": "#252422",
    "--sunken": "#161514",
    "--line": "#373533",
  },
});
