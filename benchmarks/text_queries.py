"""Warm queries on 100,000 documents, beside scikit-learn and tantivy. Each gives its ten best."""

import numpy as np
import prose
import tantivy
from common import heading, measured, race, row, workspace
from sklearn.feature_extraction.text import TfidfVectorizer

import sadm
from mapreduce.text.tokens import terms

if __name__ == "__main__":
    with workspace() as folder:
        words = prose.write(folder / "tree", 100_000, 2000, seed=2)
        sadm.ingest(folder / "tree", store=folder / "db")
        sadm.index_text(store=folder / "db")
        paths = sorted(folder.rglob("*.txt"))
        texts = [f"{path.stem} {path.read_text()}" for path in paths]
        vectorizer = TfidfVectorizer(analyzer=terms, sublinear_tf=True, dtype=np.float32)
        by_document = vectorizer.fit_transform(texts)
        by_term = by_document.T.tocsr()

        def product(query):
            scores = vectorizer.transform([query]) @ by_term
            best = np.argpartition(-scores.data, min(10, scores.nnz) - 1)[:10] if scores.nnz else []
            return sorted(scores.data[best], reverse=True)

        schema = tantivy.SchemaBuilder()
        schema.add_text_field("body")
        engine = tantivy.Index(schema.build())
        writer = engine.writer()
        for text in texts:
            writer.add_document(tantivy.Document(body=" ".join(terms(text))))
        writer.commit()
        writer.wait_merging_threads()
        engine.reload()
        searcher = engine.searcher()

        rng = np.random.default_rng(3)
        kinds = {
            "As common as in text": lambda n: prose.draw(rng, words, n),
            "Past the 300 commonest": lambda n: prose.draw(rng, words[300:], n),
        }
        heading("Words", "sadm (ms)", "scikit-learn", "Ratio", "tantivy", "sadm with snippets")
        with sadm.TextIndex(folder / "db") as index:
            for kind, draw in kinds.items():
                queries = [" ".join(draw(rng.integers(1, 5))) for _ in range(1000)]
                for query in queries:
                    ours = [hit.score for hit in index.search(query, snippets=False)]
                    assert np.allclose(ours, product(query), rtol=1e-4), query
                askers = (
                    lambda query: index.search(query, snippets=False),
                    product,
                    lambda query: searcher.search(
                        engine.parse_query(" ".join(terms(query))), 10, False
                    ),
                    index.search,
                )
                times = race(*(lambda a=ask, q=queries: list(map(a, q)) for ask in askers))
                row(
                    kind,
                    *(f"{t:.3f}" for t in times[:2]),
                    times[1] / times[0],
                    f"{times[2]:.3f}",
                    times[3],
                )
        size = sum(path.stat().st_size for path in folder.glob("db-indexes/*/*")) >> 20
        seconds, memory = measured("search", queries[0], "--store", folder / "db")
        print(f"\n`sadm search` takes {seconds:.2f} s and {memory} MB, of an index of {size} MB")
