//! Every link within the repository, and every page that the code names, exists.

use std::path::Path;

use super::{Page, files, in_repository, read};

#[test]
fn every_relative_link_and_anchor_resolves() {
    let mut broken = Vec::new();
    for page in Page::all() {
        for link in links(&page).filter(|link| !link.contains("://")) {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = match file {
                "" => page.path.clone(),
                _ => Path::new(&page.path).with_file_name(file).display().to_string(),
            };
            let resolves = in_repository(&target).exists()
                && (anchor.is_empty() || anchors(&Page::read(target)).any(|it| it == anchor));
            if !resolves {
                broken.push(format!("{}: {link}", page.path));
            }
        }
    }
    assert!(broken.is_empty(), "broken links: {broken:#?}");
}

#[test]
fn the_readme_links_to_every_page() {
    let readme = Page::read("README.md".to_owned());
    for page in files("docs", "md") {
        assert!(links(&readme).any(|link| link == page), "README.md has no link to {page}");
    }
}

#[test]
fn every_page_that_the_code_names_exists() {
    let sources = files("crates", "rs").into_iter().chain([".pre-commit-hooks.yaml".to_owned()]);
    let mut named = 0;
    for source in sources {
        let text = read(&source);
        for (start, _) in text.match_indices("docs/") {
            let word = text[start..].split(char::is_whitespace).next().unwrap();
            if let Some((page, _)) = word.split_once(".md") {
                assert!(in_repository(&format!("{page}.md")).exists(), "{source} names {page}.md");
                named += 1;
            }
        }
    }
    assert!(named > 0);
}

fn links(page: &Page) -> impl Iterator<Item = &str> {
    let after_each_text = page.prose.iter().flat_map(|line| line.split("](").skip(1));
    after_each_text.filter_map(|rest| Some(rest.split_once(')')?.0))
}

/// Returns the anchors that GitHub gives the page's headings.
fn anchors(page: &Page) -> impl Iterator<Item = String> {
    page.prose.iter().filter(|line| line.starts_with('#')).map(|heading| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|c: char| !c.is_alphanumeric() && c != '-' && c != '_', "")
    })
}
