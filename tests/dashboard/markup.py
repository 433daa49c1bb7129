# Ends any attribute, text area or title that it is put in, and then adds an element.
MARKUP = "\"'></textarea></title><img src=x id=planted>"
