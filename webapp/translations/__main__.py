"""What bin/translations runs."""

from webapp.translations import extraction


def main() -> None:
    messages = extraction.extracted()
    for language in extraction.TRANSLATED:
        catalogue = extraction.read(language)
        catalogue.update(messages, no_fuzzy_matching=True)
        extraction.write(catalogue)
        missing = len(extraction.untranslated(catalogue))
        print(
            f"{extraction.path_of(language).relative_to(extraction.ROOT)}: {missing} of {len(catalogue)} to translate"
        )


if __name__ == "__main__":
    main()
