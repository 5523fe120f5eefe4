//! Things to tell the user, shown for a while over the picture.

use std::fmt::Display;
use std::time::{Duration, Instant};

const INFO_DURATION: Duration = Duration::from_secs(7);
const ERROR_DURATION: Duration = Duration::from_secs(20);

pub struct Message {
    pub text: String,
    pub is_error: bool,
    until: Instant,
}

#[derive(Default)]
pub struct Messages(Vec<Message>);

impl Messages {
    pub fn show_info(&mut self, text: impl Display) {
        self.add(text.to_string(), false, INFO_DURATION);
    }

    pub fn show_error(&mut self, error: impl Display) {
        self.add(format!("{error:#}"), true, ERROR_DURATION);
    }

    /// Shows the message or the error of `outcome`.
    pub fn report(&mut self, outcome: anyhow::Result<String>) {
        match outcome {
            Ok(message) => self.show_info(message),
            Err(error) => self.show_error(error),
        }
    }

    /// Calls `show` for each message that has not expired. It returns whether to dismiss the
    /// message.
    pub fn show(&mut self, mut show: impl FnMut(&Message) -> bool) {
        self.0.retain(|message| message.until > Instant::now() && !show(message));
    }

    /// Replaces any message with the same text, so that an error that repeats every frame is shown
    /// once.
    fn add(&mut self, text: String, is_error: bool, lasts: Duration) {
        self.0.retain(|message| message.text != text);
        self.0.push(Message { text, is_error, until: Instant::now() + lasts });
    }
}
