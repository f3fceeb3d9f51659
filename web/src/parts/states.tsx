// What stands in the place of content that is not there.
import { Alert, Button, Center, Loader, Stack, Text, ThemeIcon } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { commonWords } from "../base/common-words";
import { useWords } from "../base/words";

export function Loading() {
  return (
    <Center role="status" aria-label={useWords(commonWords).loading} p="xl" flex={1}>
      <Loader size="sm" color="gray" />
    </Center>
  );
}

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  /** What to do about it. */
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Icon, title, children, action }: EmptyProps) {
  return (
    <Stack align="center" justify="center" gap={6} px="md" py={56} ta="center" flex={1}>
      <ThemeIcon size={44} radius="xl" variant="light" color="gray" mb={6}>
        <Icon size={20} />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text component="div" size="sm" c="dimmed" maw={420} mb={action ? "sm" : 0}>
        {children}
      </Text>
      {action}
    </Stack>
  );
}

export function Failed({ error, retry }: { error: Error; retry(): unknown }) {
  const t = useWords(commonWords);
  const action = (
    <Button variant="default" onClick={() => retry()}>
      {t.tryAgain}
    </Button>
  );
  return (
    <Empty icon={CircleAlert} title={t.couldNotLoad} action={action}>
      <span role="alert">{error.message}</span>
    </Empty>
  );
}

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch(): unknown };
  children(data: T): ReactNode;
}

/** What has been loaded stays in view when a later request fails. */
export function Loaded<T>({ query: { data, error, refetch }, children }: LoadedProps<T>) {
  if (data !== undefined) return children(data);
  return error ? <Failed error={error} retry={refetch} /> : <Loading />;
}

/** Why a form was not accepted. */
export function Fault({ error }: { error: Pick<Error, "message"> | null | undefined }) {
  if (!error) return null;
  return (
    <Alert color="red" icon={<CircleAlert size={18} />} p="xs" styles={{ message: { whiteSpace: "pre-wrap" } }}>
      {error.message}
    </Alert>
  );
}
