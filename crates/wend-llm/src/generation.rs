//! What a model's name says about the requests that it takes, whichever provider serves it.

/// The major and minor numbers in a model's name.
type Version = (u32, u32);

/// A name with no number, such as `claude-sonnet-latest`, stands for the newest model.
const NEWEST: Version = (u32::MAX, 0);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Generation {
    Claude(ClaudeLine, Version),
    Gpt(Version),
    Gemini(Version),
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ClaudeLine {
    Haiku,
    Sonnet,
    Opus,
    /// Fable and Mythos.
    Frontier,
}

impl Generation {
    /// Hosts spell one model as `claude-opus-5-5`, `anthropic/claude-opus-5.5` or `us.anthropic.claude-opus-5-5-v1:0`.
    pub fn of(model: &str) -> Self {
        let name = model.to_lowercase();
        let words: Vec<_> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        let Some(start) = words.iter().position(|word| ["claude", "gpt", "gemini"].contains(word)) else {
            return Self::Other;
        };
        let (maker, rest) = (words[start], &words[start + 1..]);
        let has = |word| rest.contains(&word);
        match maker {
            "claude" => {
                let line = match () {
                    () if has("haiku") => ClaudeLine::Haiku,
                    () if has("sonnet") => ClaudeLine::Sonnet,
                    () if has("opus") => ClaudeLine::Opus,
                    () => ClaudeLine::Frontier,
                };
                Self::Claude(line, version(rest).unwrap_or(NEWEST))
            }
            "gemini" => Self::Gemini(version(rest).unwrap_or(NEWEST)),
            // GPT's number comes first, and is one digit: `gpt-35` is Azure's name for GPT-3.5.
            _ if rest.first().is_some_and(|word| word.len() == 1) => version(rest).map_or(Self::Other, Self::Gpt),
            _ => Self::Other,
        }
    }

    pub fn is_claude(self) -> bool {
        matches!(self, Self::Claude(..))
    }

    /// Whether this is Claude of that version or a later one.
    pub fn is_claude_from(self, first: Version) -> bool {
        matches!(self, Self::Claude(_, version) if version >= first)
    }

    /// Whether this is GPT of that version or a later one.
    pub fn is_gpt_from(self, first: Version) -> bool {
        matches!(self, Self::Gpt(version) if version >= first)
    }

    /// Whether the model thinks before it answers when the request says nothing of thinking.
    pub fn thinks_by_default(self) -> bool {
        match self {
            Self::Claude(..) => self.is_thinking_claude(),
            Self::Gpt(version) => version == (5, 0) || version >= (5, 5),
            Self::Gemini(version) => version >= (2, 5),
            Self::Other => false,
        }
    }

    /// Such a model thinks unless it is told not to, and may refuse a request to write its reasoning into its answer.
    pub fn is_thinking_claude(self) -> bool {
        self.is_claude_from((5, 0))
    }
}

/// The first number of one or two digits, and the one that follows it. A longer number is a date.
fn version(words: &[&str]) -> Option<Version> {
    let number = |word: &&str| word.parse().ok().filter(|_| word.len() <= 2);
    let mut numbers = words.iter().map(number).skip_while(Option::is_none);
    Some((numbers.next()??, numbers.next().flatten().unwrap_or(0)))
}

#[cfg(test)]
mod tests {
    use super::ClaudeLine::*;
    use super::Generation::{self, *};
    use super::NEWEST;

    #[test]
    fn each_host_s_spelling_gives_the_same_generation() {
        for (name, expected) in [
            ("claude-opus-5-5", Claude(Opus, (5, 5))),
            ("anthropic/claude-opus-5.5:thinking", Claude(Opus, (5, 5))),
            ("us.anthropic.claude-opus-5-v1:0", Claude(Opus, (5, 0))),
            ("claude-sonnet-4-20250514", Claude(Sonnet, (4, 0))),
            ("claude-3-5-haiku-latest", Claude(Haiku, (3, 5))),
            ("claude-fable-5-2", Claude(Frontier, (5, 2))),
            ("~anthropic/claude-sonnet-latest", Claude(Sonnet, NEWEST)),
            ("openai/GPT-6.2-sol", Gpt((6, 2))),
            ("gpt-5-2025-08-07", Gpt((5, 0))),
            ("gpt-4o-2024-08-06", Other),
            ("gpt-35-turbo", Other),
            ("openai/gpt-oss-120b", Other),
            ("models/gemini-3.8-flash", Gemini((3, 8))),
            ("qwen3.7-plus", Other),
        ] {
            assert_eq!(Generation::of(name), expected, "{name}");
        }
    }
}
