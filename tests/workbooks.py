"""Excel workbooks for the tests of the table reader."""

import io

import openpyxl


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book):
    book.save(content := io.BytesIO())
    return content.getvalue()


def xlsx(rows):
    return saved(workbook(rows))
