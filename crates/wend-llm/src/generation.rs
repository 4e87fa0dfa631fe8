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
            // Azure writes GPT-3.5 as `gpt-35`.
            _ if has("oss") || has("35") => Self::Other,
            _ => version(rest).map_or(Self::Other, Self::Gpt),
        }
    }

    pub fn is_claude(self) -> bool {
        matches!(self, Self::Claude(..))
    }

    /// Whether this is Claude of that version or a later one.
    pub fn is_claude_from(self, first: Version) -> bool {
        matches!(self, Self::Claude(_, version) if version >= first)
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
