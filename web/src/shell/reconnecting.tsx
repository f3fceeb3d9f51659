import { Loader } from "@mantine/core";
import { connection } from "../base/api";
import { useStore } from "../base/store";
import { useWords } from "../base/words";
import css from "./frame.module.css";
import { words } from "./words";

export function Reconnecting() {
  const t = useWords(words);
  const isDown = useStore(connection) === "down";
  return (
    <div role="status">
      {isDown && (
        <div className={css.reconnecting}>
          <Loader size={14} color="currentColor" />
          {t.reconnecting}
        </div>
      )}
    </div>
  );
}
