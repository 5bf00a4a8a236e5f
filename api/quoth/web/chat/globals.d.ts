/** The text of chat.css, which `make bundle` puts in. */
declare const STYLES: string;
