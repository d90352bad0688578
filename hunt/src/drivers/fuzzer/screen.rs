//! What the user sees of a fuzz target: one line of progress, all that it prints but libFuzzer's chatter, and a summary.

use std::io::{self, Write};
use std::time::Duration;

use super::record::Record;
use super::tally::Tally;

pub(super) const LOG_EVERY: Duration = Duration::from_secs(10);
const REDRAW_EVERY: Duration = Duration::from_millis(250);

const ERASE_LINE: &str = "\r\x1b[K";
/// A line that wrapped could not be erased.
const WRAP_OFF: &str = "\x1b[?7l";
const WRAP_ON: &str = "\x1b[?7h";

pub(super) struct Screen<W> {
    out: W,
    is_terminal: bool,
    /// `None` if the user wants all of libFuzzer's lines.
    chatter: Option<Chatter>,
    tally: Tally,
    /// The time into the run at which progress was last due.
    last_progress: Duration,
    ends_with_progress: bool,
}

impl<W: Write> Screen<W> {
    pub(super) fn new(out: W, is_terminal: bool, is_verbose: bool) -> Screen<W> {
        let chatter = (!is_verbose).then_some(Chatter::Start);
        let (tally, last_progress) = (Tally::default(), Duration::ZERO);
        Screen { out, is_terminal, chatter, tally, last_progress, ends_with_progress: false }
    }

    /// Takes a line of the target's standard error, with its newline.
    pub(super) fn read(&mut self, line: &str) -> io::Result<()> {
        if let Some(record) = Record::parse(line) {
            self.tally.add(record);
        } else if !self.chatter.as_mut().is_some_and(|chatter| chatter.covers(line)) {
            self.print(line)?;
        }
        Ok(())
    }

    /// Shows the progress, if that is due.
    pub(super) fn tick(&mut self, elapsed: Duration) -> io::Result<()> {
        let period = if self.is_terminal { REDRAW_EVERY } else { LOG_EVERY };
        if elapsed < self.last_progress + period {
            return Ok(());
        }
        while self.last_progress + period <= elapsed {
            self.last_progress += period;
        }
        let progress = self.tally.progress(elapsed);
        if self.is_terminal {
            self.print(&format!("{WRAP_OFF}{progress}{WRAP_ON}"))?;
            self.ends_with_progress = true;
            Ok(())
        } else {
            self.print(&format!("{progress}\n"))
        }
    }

    /// After a failure there is no summary, which would push the failure out of sight.
    pub(super) fn finish(mut self, elapsed: Duration, has_failed: bool) -> io::Result<()> {
        let progress = self.tally.progress(elapsed);
        match (has_failed, self.tally.is_empty()) {
            (true, true) => self.print(""),
            (true, false) => self.print(&format!("{progress}\n")),
            (false, _) => self.print(&format!("{progress}\n{}", self.tally.summary())),
        }
    }

    fn print(&mut self, text: &str) -> io::Result<()> {
        let erase = if self.ends_with_progress { ERASE_LINE } else { "" };
        self.ends_with_progress = false;
        self.out.write_all(format!("{erase}{text}").as_bytes())
    }
}

/// Knows the lines that libFuzzer prints even with `-verbosity=0`, by where in its output we are.
#[derive(Clone, Copy)]
enum Chatter {
    Start,
    Dictionary,
    /// Something else was printed. It may be a failure, and the text of one may look like chatter.
    Other,
}

impl Chatter {
    fn covers(&mut self, line: &str) -> bool {
        let (next, is_chatter) = match (*self, line.trim_end()) {
            (_, "###### Recommended dictionary. ######") => (Chatter::Dictionary, true),
            (Chatter::Dictionary, "###### End of recommended dictionary. ######") => (Chatter::Other, true),
            (Chatter::Dictionary, entry) if entry.starts_with('"') => (Chatter::Dictionary, true),
            (Chatter::Start, line) if line.starts_with("INFO: ") => (Chatter::Start, true),
            _ => (Chatter::Other, false),
        };
        *self = next;
        is_chatter
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PROVED: &str = "mirtv-record\tverdict\tproved\n";
    const INFO: &str = "INFO:        0 files found in corpus\n";

    /// What is shown of lines that come one a second.
    fn shown(lines: &[&str], is_terminal: bool, is_verbose: bool, has_failed: bool) -> String {
        let (mut out, mut elapsed) = (Vec::new(), Duration::ZERO);
        let mut screen = Screen::new(&mut out, is_terminal, is_verbose);
        for line in lines {
            elapsed += Duration::from_secs(1);
            screen.read(line).unwrap();
            screen.tick(elapsed).unwrap();
        }
        screen.finish(elapsed, has_failed).unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn a_log_gets_a_line_every_ten_seconds_and_at_the_end() {
        let expected = [
            "mirtv: 10 programs, 1 a second: 100.0% proved",
            "mirtv: 20 programs, 1 a second: 100.0% proved",
            "mirtv: 25 programs, 1 a second: 100.0% proved",
            "  verdicts      25 proved",
        ];
        assert_eq!(shown(&[PROVED; 25], false, false, false).lines().collect::<Vec<_>>(), expected);
    }

    #[test]
    fn a_terminal_keeps_only_the_last_line_of_progress() {
        let text = shown(&[PROVED, PROVED, "a warning\n", PROVED], true, false, false);
        let left: Vec<_> = text.lines().map(|line| line.rsplit(ERASE_LINE).next().unwrap()).collect();
        assert_eq!(left, ["a warning", "mirtv: 3 programs, 1 a second: 100.0% proved", "  verdicts      3 proved"]);
        assert!(text.contains("mirtv: 2 programs"), "{text}");
    }

    #[test]
    fn chatter_is_shown_only_on_request() {
        let chatter = [
            INFO,
            "###### Recommended dictionary. ######\n",
            "\"\\001\" # Uses: 3\n",
            "###### End of recommended dictionary. ######\n",
        ];
        let end = "mirtv: 0 programs, 0 a second: none checked\n";
        assert_eq!(shown(&chatter, false, false, false), end);
        assert_eq!(shown(&chatter, false, true, false), chatter.concat() + end);
    }

    #[test]
    fn a_failure_is_shown_whole_even_where_it_looks_like_chatter() {
        let failure = ["panicked:\n", "# miscompile (value)\n", INFO, "Test unit written to crash-1\n"];
        let lines = [&[INFO, "mirtv-record\tverdict\tmiscompile\n"], &failure[..]].concat();
        let end = "mirtv: 1 programs, 0 a second: 100.0% miscompile\n";
        assert_eq!(shown(&lines, false, false, true), failure.concat() + end);
    }
}
