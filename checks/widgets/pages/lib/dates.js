// Dates and times as the cases expect them, in the page's own time zone.

const two = (number) => String(number).padStart(2, "0");

export const day = (date) => date && `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
export const clock = (date) => date && `${two(date.getHours())}:${two(date.getMinutes())}`;
