//! Planning one row.

use std::path::Path;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use futures_util::future::{self, BoxFuture};
use wend_core::verdict::RowStatus;
use wend_session::error::Result;

use crate::batch::attempt::Attempt;
use crate::batch::hold::Held;
use crate::batch::journal::{Mark, Progress, RowResult};
use crate::batch::parts::Recorder;
use crate::batch::plan_file::RowPlan;
use crate::batch::runner::{MAX_SIGN_INS, RowRunner};

/// No write of a plan leaves, so there is nothing to record.
struct Unrecorded;

impl Recorder for Unrecorded {
    fn record(self: Arc<Self>, _: Mark, _: Progress) -> BoxFuture<'static, Result<()>> {
        future::ok(()).boxed()
    }
}

impl RowRunner<'_> {
    /// `attempt` must be one that makes a plan. A write with an id in it is made twice, to see if that id is a token.
    pub async fn plan(&self, folder: Option<&Path>, attempt: &Attempt) -> Result<RowPlan> {
        let mut plan = self.plan_once(folder, attempt).await?;
        if let Some(write) = plan.write.as_mut().filter(|write| write.has_ids() && !write.is_over_socket())
            && let Some(again) = self.plan_once(folder, attempt).await?.write
        {
            write.find_tokens(&again);
        }
        Ok(plan)
    }

    async fn plan_once(&self, folder: Option<&Path>, attempt: &Attempt) -> Result<RowPlan> {
        let mut sign_ins = 0;
        let tried = loop {
            let login = self.login.current().await;
            let tried = self.try_once(folder, attempt, Arc::new(Unrecorded), &login, self.may_stop(sign_ins)).await?;
            if !tried.is_signed_out {
                self.login.note_success();
                break tried;
            }
            if sign_ins == MAX_SIGN_INS
                || (self.sign_in_again(&login).await.is_err() && self.check_signed_in().is_err())
            {
                break tried;
            }
            sign_ins += 1;
        };
        let verdict = self.verdict(&tried, false);
        let (status, error) = match (&tried.held.write, verdict.status) {
            (Some(_), _) => (RowStatus::Ok, String::new()),
            (None, RowStatus::NeedsReview) => (RowStatus::Failed, verdict.error),
            (None, status) => (status, verdict.error),
        };
        let Held { write, picture } = tried.held;
        let result = RowResult {
            fields: verdict.fields,
            is_ambiguous: verdict.is_ambiguous,
            ..RowResult::unwritten(status, error)
        };
        Ok(RowPlan { result, write, picture: picture.map(|png| BASE64_STANDARD.encode(png)) })
    }
}
