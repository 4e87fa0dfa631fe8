/** A random name for the events between the two worlds. Each bundle is a function that takes it. */
declare const CHANNEL: string;

/** Sends a message to wend at once, even if the document is about to go. Exists in the isolated world only. */
declare function wendReport(message: string): void;

declare const scheduler: { postTask(task: () => void, options: { priority: string }): Promise<void> };

interface Element {
  editContext?: object | null;
}

/** The functions that a bundle must have, by the list in `calls.d.ts`. */
type Calls<Bundle> = {
  [Name in keyof Args as BundleOf[Name] extends Bundle ? Name : never]: (
    args: Args[Name],
  ) => Results[Name] | Promise<Results[Name]>;
};
