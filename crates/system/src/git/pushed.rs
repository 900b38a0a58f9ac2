//! What has been pushed, as far as this clone knows.

use std::collections::BTreeSet;

use super::{GitError, ObjectId, Repository};

impl Repository {
    /// The remote-tracking branches, each with its newest commit.
    pub fn remote_branches(&self) -> Result<Vec<(String, ObjectId)>, GitError> {
        self.branches(&["refs/remotes"])
    }

    /// The remote-tracking branches and the tags that have commits which HEAD lacks, each with what
    /// a message calls it. git cannot tell whether a tag was pushed, so all count.
    pub fn unmerged_tips(&self) -> Result<Vec<(String, ObjectId)>, GitError> {
        let Some(head) = self.commit("HEAD")? else { return self.remote_branches() };
        let unmerged = |prefix| self.branches(&["--no-merged", head.as_str(), prefix]);
        let tags = unmerged("refs/tags")?.into_iter();
        let mut tips = unmerged("refs/remotes")?;
        tips.extend(tags.map(|(tag, commit)| (format!("the tag {tag}"), commit)));
        Ok(tips)
    }

    /// A remote-tracking branch that has `commit` in its history, or had it before a forced push.
    pub fn remote_branch_with(&self, commit: &ObjectId) -> Result<Option<String>, GitError> {
        let mut having = self.branches(&["--contains", commit.as_str(), "refs/remotes"])?;
        if having.is_empty() {
            for branch in self.remote_branches()? {
                having.extend(self.earlier_commits(&branch.0)?.contains(commit).then_some(branch));
            }
        }
        Ok(having.into_iter().next().map(|(name, _)| name))
    }

    /// The newest commits of the history of `head` that a remote-tracking branch has too.
    pub fn last_pushed(&self, head: &ObjectId) -> Result<Vec<ObjectId>, GitError> {
        if self.remote_branches()?.is_empty() {
            return Ok(Vec::new());
        }
        let listed = self.read(["rev-list", "--boundary", head.as_str(), "--not", "--remotes"])?;
        if listed.is_empty() {
            return Ok(vec![head.clone()]);
        }
        let boundary = listed.split(|&byte| byte == b'\n').filter_map(|it| it.strip_prefix(b"-"));
        Ok(boundary.map(ObjectId::printed).collect())
    }

    /// The tags and branches that may have been pushed with no remote-tracking branch to show it.
    /// git keeps none for a tag, and a shallow or single-branch clone none for other branches.
    pub fn perhaps_pushed(&self) -> Result<Vec<(String, ObjectId)>, GitError> {
        let text = |arguments: &[&str]| -> Result<String, GitError> {
            Ok(String::from_utf8_lossy(&self.read(arguments)?).into())
        };
        let unpushed = text(&["rev-list", "--tags", "--branches", "--not", "--remotes"])?;
        let unpushed: BTreeSet<_> = unpushed.lines().collect();
        let settings = text(&["config", "--list", "--name-only"])?;
        let format = "--format=%(objectname) %(*objectname) %(upstream) %(refname)";
        let references = text(&["for-each-ref", format, "refs/heads", "refs/tags"])?;
        let doubtful = |line: &str| {
            let [own, tagged, tracking, name] = line.split(' ').collect::<Vec<_>>()[..] else {
                return None;
            };
            let commit = [own, tagged].into_iter().find(|it| unpushed.contains(it))?;
            let place = match name.strip_prefix("refs/heads/") {
                Some(branch) => {
                    let has_upstream =
                        settings.lines().any(|it| it == format!("branch.{branch}.merge"));
                    (has_upstream && tracking.is_empty()).then(|| format!("the branch {branch}"))?
                }
                None => format!("the tag {}", name.strip_prefix("refs/tags/")?),
            };
            Some((place, ObjectId(commit.into())))
        };
        Ok(references.lines().filter_map(doubtful).collect())
    }

    /// The newest commit of the current branch's upstream, if it has one.
    pub fn upstream(&self) -> Result<Option<ObjectId>, GitError> {
        // git fails alike for a branch with no upstream, and for a HEAD that is on no branch.
        match self.commit("@{upstream}") {
            Err(GitError::Failed(_)) => Ok(None),
            found => found,
        }
    }

    /// What `for-each-ref` lists, each with its commit, but not `origin/HEAD`, which only points to another.
    fn branches(&self, selection: &[&str]) -> Result<Vec<(String, ObjectId)>, GitError> {
        // An annotated tag is an object of its own, which points to the commit.
        let format = "--format=%(if)%(*objectname)%(then)%(*objectname)%(else)%(objectname)%(end) \
                      %(refname:lstrip=2)";
        let command = ["for-each-ref", format];
        let listed = self.read(command.iter().chain(selection))?;
        let listed = String::from_utf8_lossy(&listed);
        let pairs = listed.lines().filter_map(|line| line.split_once(' '));
        let branches = pairs.filter(|(_, name)| !name.ends_with("/HEAD"));
        Ok(branches.map(|(id, name)| (name.into(), ObjectId(id.into()))).collect())
    }
}
