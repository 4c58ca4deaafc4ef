/** Every command of the window, with the keys that it has until the reader chooses others. */

interface Shortcut {
  /** Where there are several, each has a meaning of its own, which the action is told by its place. */
  keys: string[];
  does: string;
  /** Holding the key repeats it. Most must not: one would accept sentence after sentence. */
  repeats?: boolean;
}

export const SHORTCUT_GROUPS = {
  Reporting: {
    normal: { keys: ["Alt+N"], does: "Write the normal report" },
    none: { keys: ["Alt+0"], does: "Answer the prompt “None.”" },
    write: { keys: ["Alt+F"], does: "Write at the next prompt" },
    macro: { keys: ["Ctrl+M"], does: "Expand the macro just typed" },
    spelling: { keys: ["F7"], does: "Correct the first misspelt word" },
    critical: { keys: ["Ctrl+T"], does: "Critical result" },
    priorReport: { keys: ["Ctrl+P"], does: "Prior report" },
    keyImages: { keys: ["Ctrl+K"], does: "Key images" },
    print: { keys: ["Ctrl+Shift+P"], does: "Print" },
    undo: { keys: ["Ctrl+Z"], does: "Undo" },
    redo: { keys: ["Ctrl+Y"], does: "Redo" },
    sign: { keys: ["Ctrl+Enter"], does: "Sign and next, or confirm a dialog" },
    signPreliminary: { keys: ["Ctrl+Shift+Enter"], does: "Sign as preliminary" },
    takeBack: { keys: ["Alt+Backspace"], does: "Take the signature back" },
  },
  Studies: {
    nextUnread: { keys: ["Ctrl+N"], does: "Next unread study" },
    stepInWorklist: { keys: ["Alt+PageUp", "Alt+PageDown"], does: "Previous or next in the worklist" },
    stepInTimeline: { keys: ["Ctrl+PageUp", "Ctrl+PageDown"], does: "Patient’s earlier or later study" },
    stepPrior: { keys: ["Alt+←", "Alt+→"], does: "Older or newer prior" },
    search: { keys: ["Ctrl+F"], does: "Search" },
    searchPacs: { keys: ["Ctrl+Shift+F"], does: "Search the PACS" },
    searchReports: { keys: ["F4"], does: "Search the reports" },
    worklist: { keys: ["Ctrl+L"], does: "Show or hide the worklist" },
    importFiles: { keys: ["Ctrl+O"], does: "Import files" },
    settings: { keys: ["Ctrl+,"], does: "Settings" },
    help: { keys: ["F1"], does: "Keys" },
    press: { keys: ["Alt+Enter"], does: "Press the button that has the focus" },
    leave: { keys: ["Escape"], does: "Leave a field or a drawing" },
  },
  "From the prior report": {
    unchanged: { keys: ["Ctrl+U"], does: "Unchanged" },
    gone: { keys: ["Ctrl+R"], does: "Removed or resolved" },
    reword: { keys: ["Ctrl+E"], does: "Edit" },
    allUnchanged: { keys: ["Alt+U"], does: "Nothing else has changed" },
  },
  "The models": {
    acceptAll: { keys: ["Alt+A"], does: "Accept all" },
    accept: { keys: ["Alt+Y"], does: "Accept the sentence" },
    edit: { keys: ["Alt+E"], does: "Edit the sentence" },
    drop: { keys: ["Alt+X"], does: "Drop the sentence" },
    moveInDraft: { keys: ["Alt+↑", "Alt+↓"], does: "Choose a sentence" },
    nextMap: { keys: ["Alt+M"], does: "Next finding’s map or outline" },
    hideMap: { keys: ["Alt+Q"], does: "Hide the map or subtraction while held" },
    outlines: { keys: ["Alt+,"], does: "Outlines of lungs and heart" },
    showModels: { keys: ["F2"], does: "Show what the models say" },
    scores: { keys: ["F3"], does: "The drafting model’s scores" },
  },
  Viewing: {
    window: { keys: ["Alt+W"], does: "Window and level" },
    pan: { keys: ["Alt+T"], does: "Pan" },
    zoom: { keys: ["Alt+Z"], does: "Zoom" },
    zoomStep: { keys: ["Ctrl++", "Ctrl+-"], does: "Zoom in and out", repeats: true },
    panStep: { keys: ["←", "→", "↑", "↓"].map((arrow) => `Alt+Shift+${arrow}`), does: "Move the image", repeats: true },
    magnifier: { keys: ["Alt+G"], does: "Magnifier" },
    preset: { keys: Array.from({ length: 9 }, (_, index) => `Alt+${index + 1}`), does: "Window presets" },
    invert: { keys: ["Alt+I"], does: "Invert" },
    sharpen: { keys: ["Alt+/"], does: "Sharpen lines and edges" },
    rotate: { keys: ["Alt+R"], does: "Rotate" },
    flip: { keys: ["Alt+H"], does: "Flip" },
    reset: { keys: ["Ctrl+0"], does: "Reset the view" },
    link: { keys: ["Alt+K"], does: "Link pan, zoom and window" },
    laterals: { keys: ["Alt+L"], does: "Lateral views beside the frontal ones" },
    enlarge: { keys: ["Alt+."], does: "One image or two" },
    filmsWindow: { keys: ["Ctrl+2"], does: "Films in a window of their own" },
    header: { keys: ["Alt+J"], does: "DICOM header" },
  },
  "Comparing and measuring": {
    blink: { keys: ["Alt+B"], does: "Blink" },
    subtraction: { keys: ["Alt+S"], does: "Subtraction" },
    landmarks: { keys: ["Alt+;"], does: "Align by points" },
    series: { keys: ["Ctrl+G"], does: "Course of the whole series" },
    length: { keys: ["Alt+D"], does: "Distance" },
    angle: { keys: ["Alt+V"], does: "Angle" },
    ellipse: { keys: ["Alt+O"], does: "Ellipse" },
    arrow: { keys: ["Alt+P"], does: "Arrow" },
    cardiothoracic_ratio: { keys: ["Alt+C"], does: "Cardiothoracic ratio" },
    tip_to_carina: { keys: ["Ctrl+D"], does: "Tip to carina" },
    nextLesion: { keys: ["Ctrl+J"], does: "Measure the next followed lesion" },
  },
} satisfies Record<string, Record<string, Shortcut>>;

type KeysOfEach<T> = T extends unknown ? keyof T : never;
export type ShortcutName = KeysOfEach<(typeof SHORTCUT_GROUPS)[keyof typeof SHORTCUT_GROUPS]>;

export const SHORTCUTS = Object.assign({}, ...Object.values(SHORTCUT_GROUPS)) as Record<ShortcutName, Shortcut>;
