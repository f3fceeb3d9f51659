import "@fontsource-variable/inter";
import "@fontsource-variable/jetbrains-mono";
import "@mantine/core/styles.layer.css";
import "@mantine/notifications/styles.layer.css";
import "./base/global.css";
import { localStorageColorSchemeManager, MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryClientProvider } from "@tanstack/react-query";
import { createRoot } from "react-dom/client";
import { queries } from "./base/api";
import { theme, variables } from "./base/theme";
import { App } from "./shell/app";

createRoot(document.getElementById("root") ?? document.body).render(
  <MantineProvider
    theme={theme}
    cssVariablesResolver={variables}
    defaultColorScheme="auto"
    colorSchemeManager={localStorageColorSchemeManager({ key: "tenax.theme" })}
  >
    <QueryClientProvider client={queries}>
      <Notifications position="top-right" autoClose={8000} />
      <App />
    </QueryClientProvider>
  </MantineProvider>,
);
