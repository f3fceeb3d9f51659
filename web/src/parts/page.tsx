import { Box, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

interface Props {
  title: string;
  description?: ReactNode;
  actions?: ReactNode;
  /** Above the title, such as a link back. */
  above?: ReactNode;
  width?: number;
  children: ReactNode;
}

export const usePageTitle = (title: string): void => useDocumentTitle(`${title} · Tenax`);

/** A screen that scrolls as a whole. */
export function Page({ title, description, actions, above, width = 1000, children }: Props) {
  usePageTitle(title);
  return (
    <Box h="100%" tabIndex={0} style={{ overflowY: "auto", outlineOffset: -2 }}>
      <Stack maw={width} mx="auto" px={{ base: "md", sm: "xl" }} py={{ base: "md", sm: 40 }} gap="lg">
        <Group justify="space-between" align="flex-start" gap="sm">
          <Stack gap={4} flex="1 1 16rem" miw={0}>
            {above}
            <Title order={1} fz={22}>
              {title}
            </Title>
            {description && (
              <Text size="sm" c="dimmed">
                {description}
              </Text>
            )}
          </Stack>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
        {children}
      </Stack>
    </Box>
  );
}
