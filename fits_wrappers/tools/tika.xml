<?xml version="1.0" encoding="UTF-8"?>
<!-- Only the parsers that sadm asks for. With its whole set, Tika looks for tesseract on the PATH,
     copies embedded pictures to disk, and spends 30 ms on each file before it starts. -->
<properties>
  <parsers>
    <parser class="org.apache.tika.parser.epub.EpubParser"/>
    <parser class="org.apache.tika.parser.iwork.IWorkPackageParser"/>
    <parser class="org.apache.tika.parser.iwork.iwana.IWork13PackageParser"/>
    <parser class="org.apache.tika.parser.iwork.iwana.IWork18PackageParser"/>
    <parser class="org.apache.tika.parser.mail.RFC822Parser"/>
    <parser class="org.apache.tika.parser.microsoft.OfficeParser"/>
    <parser class="org.apache.tika.parser.microsoft.OldExcelParser"/>
    <parser class="org.apache.tika.parser.microsoft.ooxml.OOXMLParser"/>
    <parser class="org.apache.tika.parser.microsoft.rtf.RTFParser"/>
    <parser class="org.apache.tika.parser.odf.OpenDocumentParser"/>
    <parser class="org.apache.tika.parser.pdf.PDFParser"/>
    <parser class="org.apache.tika.parser.wordperfect.WordPerfectParser"/>
  </parsers>
</properties>
